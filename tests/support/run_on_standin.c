/* usage: run_on_standin NAME...      Runs scenarios at two ranks, for scripts that preload us. */
#include <string.h>

#include "tests/scenarios/job.h"
#include "tests/support/on_standin.h"

int main(int argc, char **argv) {
    static const struct scenario scenarios[] = {CONTRACT_SCENARIOS(SCENARIO_ROW)};
    int passed = 0;
    for (int i = 1; i < argc; i++)
        for (size_t row = 0; row < LENGTH(scenarios); row++)
            passed += strcmp(argv[i], scenarios[row].name) == 0 &&
                      on_standin(2, -1, NULL, scenarios[row].run);
    return passed == argc - 1 ? 0 : 1;
}
