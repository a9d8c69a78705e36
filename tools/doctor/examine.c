/* What can be found wrong without running anything. Each part says whether sums can still run. */
#include <stdlib.h>
#include <string.h>

#include "config.h"
#include "plugin/nccl/environment.h"
#include "tools/command/layout.h"
#include "tools/command/nccl_conf.h"
#include "tools/doctor/checkup.h"
#include "tools/support/overhear.h"

enum { DRIVER_SECONDS = 60 };

static bool examine_files(struct checkup *checkup) {
    static const char *const files[] = {PLUGIN_FILE, SHIM_FILE, MEASURE_FILE, "liblamprey.so.0"};
    checkup->plugin = layout_find(PLUGIN_FILE);
    for (size_t i = 0; i < sizeof files / sizeof files[0]; i++)
        if (layout_find(files[i]) == NULL)
            return checkup_note(checkup,
                                "Install Lamprey again, and move its folders only together.",
                                "%s is not in the library folder", files[i]);
    return true;
}

static bool examine_settings(struct checkup *checkup, struct lamprey_settings *settings) {
    for (const char *const *name = checkup_nccl_variables; *name != NULL; name++) {
        const char *value = nccl_conf_get(*name);
        if (value != NULL)
            setenv(*name, value, 0);
    }
    overhear_begin();
    lamprey_settings_read(settings);
    checkup_note_lines(checkup, ADVICE_ON_A_VARIABLE, overhear_end(), "");
    if (!lamprey_environment_has_unique_ids(settings))
        checkup_note(checkup, "Set LAMPREY_JOB to a name that is unique to the job.",
                     "under NCCL_COMM_ID two jobs can have the same id, so Lamprey stays off");
    const char *objection = lamprey_settings_why_off(settings);
    if (objection == NULL)
        objection = lamprey_environment_objection(settings);
    return objection == NULL ||
           checkup_note(checkup, "Unset it, here or in nccl.conf, unless your job needs it.",
                        "%s, so Lamprey stays off", objection);
}

static void take_survey(void *survey) {
    survey_take(survey);
}

static void read_driver_release(struct checkup *checkup) {
    FILE *file = fopen("/sys/module/nvidia/version", "re");
    if (file == NULL)
        return;
    if (fscanf(file, "%31s", checkup->driver_release) != 1)
        checkup->driver_release[0] = '\0';
    fclose(file);
}

static bool examine_driver(struct checkup *checkup) {
    const struct survey *survey = &checkup->survey;
    struct child child;
    read_driver_release(checkup);
    child_run(take_survey, &checkup->survey, sizeof *survey, DRIVER_SECONDS, &child);
    if (child.outcome != CHILD_SUCCEEDED)
        return checkup_note(checkup, "See whether nvidia-smi works; the driver may need a restart.",
                            "the CUDA driver %s. %.*s",
                            child.outcome == CHILD_FAILED ? "failed" : "does not answer",
                            (int)strcspn(child.output, "\n"), child.output);
    if (survey->driver == 0)
        return checkup_note(checkup,
                            "Install NVIDIA's driver, 525 or later. In a container, pass the GPUs "
                            "in, as docker run --gpus all does.",
                            "%s", survey->why_none.text);
    if (survey->gpus == 0)
        return checkup_note(checkup, "Check CUDA_VISIBLE_DEVICES, and that nvidia-smi lists a GPU.",
                            "there is no GPU: %s", survey->why_none.text);
    return true;
}

static bool examine_build(struct checkup *checkup) {
    const struct survey *survey = &checkup->survey;
    const long oldest = strtol(&LAMPREY_BUILT_FOR[strlen("sm_")], NULL, 10);
    if (survey->driver / 1000 < CUDA_VERSION / 1000)
        checkup_note(checkup, "Update the driver, or build with scripts/portable-build.",
                     "Lamprey was built with CUDA %d, and the driver runs only CUDA %d",
                     CUDA_VERSION / 1000, survey->driver / 1000);
    for (int gpu = 0; gpu < survey->gpus; gpu++)
        if (survey->by_ordinal[gpu].arch < oldest)
            return checkup_note(checkup, "Build it with that number in --with-cuda-arch.",
                                "Lamprey was built for " LAMPREY_BUILT_FOR ", and GPU %d is sm_%d",
                                gpu, survey->by_ordinal[gpu].arch);
    return true;
}

/* The sums run on as many of the first GPUs as can be accelerated together. */
static bool examine_links(struct checkup *checkup, const struct lamprey_settings *settings) {
    const struct survey *survey = &checkup->survey;
    const enum lamprey_link usable = settings->pcie ? LAMPREY_LINK_PCIE : LAMPREY_LINK_NVLINK;
    int ranks = survey->gpus > 1 ? (int)lamprey_smaller(survey->gpus, LAMPREY_MAX_RANKS) : 2;
    const enum lamprey_link worst = survey_link(survey, ranks);
    if (worst == LAMPREY_LINK_NONE)
        checkup_note(checkup,
                     "Keep each tensor-parallel group to GPUs that have a link. Virtual machines "
                     "and consumer GPUs often have none.",
                     "some GPUs have no peer access, so a communicator across them stays on NCCL");
    else if (worst > usable)
        checkup_note(checkup,
                     "Keep each tensor-parallel group to GPUs with NVLink, or set LAMPREY_PCIE=1. "
                     "Try that on an idle node: writes to PCIe peers have reset some hosts.",
                     "some GPUs meet over PCIe, so a communicator across them stays on NCCL");
    while (survey_link(survey, ranks) > usable)
        ranks--;
    checkup->sums.ranks = ranks;
    return ranks > 1;
}

static bool examine_nccls(struct checkup *checkup) {
    static const char upgrade[] = "For a newer one, " NCCLS_ADVICE ".";
    nccls_search(&checkup->nccls, true);
    const struct nccl *chosen = checkup->nccls.chosen;
    for (int i = 0; i < checkup->nccls.count; i++) {
        const struct nccl *nccl = &checkup->nccls.items[i];
        if (nccl->origin == NCCL_OF_PYTHON && nccl->version < NCCL_FOR_PLUGIN)
            checkup_note(checkup,
                         "Run pip install --upgrade --no-deps nvidia-nccl-cu12, or -cu13 if pip "
                         "list shows that.",
                         "python3's NCCL is %s, so PyTorch and JAX are not accelerated; they need "
                         "2.28.3 or later",
                         label_nccl(nccl->version).text);
    }
    if (chosen == NULL)
        return checkup_note(checkup, "Run " NCCLS_ADVICE ".", "no NCCL was found");
    if (chosen->version == 0)
        return checkup_note(checkup, "Correct LAMPREY_NCCL, or unset it.",
                            "%.200s is no NCCL that loads: %s", chosen->path, chosen->why_not.text);
    if (chosen->version < NCCL_FOR_PLUGIN)
        return chosen->origin != NCCL_OF_PYTHON &&
               checkup_note(checkup, upgrade, "NCCL is %s, and Lamprey needs 2.28.3 or later",
                            label_nccl(chosen->version).text);
    return checkup->survey.gpus != 1 || chosen->version >= NCCL_FOR_SHARING ||
           checkup_note(checkup, upgrade,
                        "with one GPU the ranks of the check must share it, which needs NCCL 2.30 "
                        "or later, and this is %s",
                        label_nccl(chosen->version).text);
}

bool checkup_examine(struct checkup *checkup) {
    static struct lamprey_settings settings;
    bool can_run = examine_files(checkup);
    can_run &= examine_settings(checkup, &settings);
    if (examine_driver(checkup)) {
        can_run &= examine_build(checkup);
        can_run &= examine_links(checkup, &settings);
    } else {
        can_run = false;
    }
    return examine_nccls(checkup) && can_run;
}
