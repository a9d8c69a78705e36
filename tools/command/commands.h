/* Each takes the whole command line, and exits or becomes another program. */
#ifndef LAMPREY_TOOLS_COMMANDS_H
#define LAMPREY_TOOLS_COMMANDS_H

_Noreturn void command_run(int argc, char **argv);
_Noreturn void command_env(int argc, char **argv);
_Noreturn void command_doctor(int argc, char **argv);

#endif
