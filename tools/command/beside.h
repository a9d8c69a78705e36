#ifndef LAMPREY_TOOLS_BESIDE_H
#define LAMPREY_TOOLS_BESIDE_H

/* The real path of what lies at `relative` from this program's folder, or NULL. Never freed. */
const char *beside_program(const char *relative);

#endif
