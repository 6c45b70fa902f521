#include "runtime/rank.h"

#include "base/error.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_RANKS = 1 << 24 };

static uint32_t number_in(const char *variable, uint32_t otherwise) {
    const char *text = getenv(variable);
    if (!text || !*text)
        return otherwise;
    char *end;
    unsigned long number = strtoul(text, &end, 10);
    return *end || number > MOST_RANKS ? otherwise : (uint32_t)number;
}

/* Slurm lists the tasks on each node as in "2(x3),1". */
static uint32_t slurm_tasks_here(uint32_t otherwise) {
    const char *list = getenv("SLURM_STEP_TASKS_PER_NODE");
    for (unsigned long node = number_in("SLURM_NODEID", 0); list && *list;) {
        char *end;
        unsigned long tasks = strtoul(list, &end, 10);
        unsigned long nodes = strncmp(end, "(x", 2) != 0 ? 1 : strtoul(end + 2, &end, 10);
        if (node < nodes)
            return tasks && tasks <= MOST_RANKS ? (uint32_t)tasks : otherwise;
        node -= nodes;
        list = strchr(end, ',');
        list += list != NULL;
    }
    return otherwise;
}

static Rank slurm_rank(void) {
    Rank rank = {.index = number_in("SLURM_PROCID", MOST_RANKS), .launch = getenv("SLURM_JOB_ID")};
    /* A batch script is told how many tasks its job has, but until it calls srun it is alone. */
    bool is_script = rank.launch && rank.index == 0 && !getenv("SLURM_STEP_ID");
    rank.count = number_in("SLURM_STEP_NUM_TASKS", is_script ? 1 : number_in("SLURM_NTASKS", 1));
    rank.local_index = number_in("SLURM_LOCALID", rank.index);
    rank.local_count = slurm_tasks_here(rank.count);
    rank.cores = number_in("SLURM_CPUS_PER_TASK", 0);
    return rank;
}

Rank rank_of_process(void) {
    /* These come first, since mpirun may itself run under Slurm. */
    static const struct {
        const char *index, *count, *local_index, *local_count;
    } launchers[] = {
        {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK",
         "OMPI_COMM_WORLD_LOCAL_SIZE"},
        {"PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID", "MPI_LOCALNRANKS"},
    };
    Rank rank = slurm_rank();
    for (size_t i = 0; i < COUNT_OF(launchers); i++) {
        uint32_t index = number_in(launchers[i].index, MOST_RANKS);
        uint32_t count = number_in(launchers[i].count, 0);
        /* srun sets PMI_RANK too, but says more in its own variables. */
        bool is_srun = index == rank.index && count == rank.count;
        if (index >= count || (is_srun && !getenv(launchers[i].local_index)))
            continue;
        rank = (Rank){.index = index,
                      .count = count,
                      .local_index = number_in(launchers[i].local_index, index),
                      .local_count = number_in(launchers[i].local_count, count),
                      .launch = getenv("PMIX_NAMESPACE")};
        break;
    }
    if (rank.index >= rank.count || !rank.local_count)
        rank = (Rank){.count = 1, .local_count = 1};
    rank.launch = rank.launch ? rank.launch : "";
    return rank;
}
