/* What every model shares. */

#define RANKS 3

/* Spin reports only the asserted expression, so each property has a variable to name it. */
#define require(property, condition) property = (condition); assert(property)
