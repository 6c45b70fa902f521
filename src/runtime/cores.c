#include "runtime/cores.h"

#include "runtime/rank.h"

#include <limits.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_CPUS = 8192 };

static uint32_t cores_in_affinity(void) {
    cpu_set_t sets[MOST_CPUS / CPU_SETSIZE];
    if (sched_getaffinity(0, sizeof sets, sets) != 0)
        return (uint32_t)labs(sysconf(_SC_NPROCESSORS_ONLN));
    return (uint32_t)CPU_COUNT_S(sizeof sets, sets);
}

/* The number that is the first or second word of a cgroup's file, or 0 if there is none. */
static long long read_number(const char *group, const char *name, bool second) {
    char path[2 * PATH_MAX], line[64];
    snprintf(path, sizeof path, "%s/%s", group, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    const char *word = fgets(line, sizeof line, file);
    fclose(file);
    if (word && second)
        word = strchr(word, ' ');
    return word ? strtoll(word, NULL, 10) : 0;
}

static uint32_t apply_quota(uint32_t cores, const char *group, bool unified) {
    long long quota = read_number(group, unified ? "cpu.max" : "cpu.cfs_quota_us", false);
    if (quota <= 0)
        return cores;
    long long period = read_number(group, unified ? "cpu.max" : "cpu.cfs_period_us", unified);
    long long allowed = period > 0 ? (quota + period - 1) / period : cores;
    return allowed < cores ? (uint32_t)allowed : cores;
}

/* A group's ancestors limit it too. In a container the path may name folders that are not mounted,
 * and then the mount's own root is the container's group. */
static uint32_t apply_quotas(uint32_t cores, const char *path, bool unified) {
    const char *mount = unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/cpu";
    char group[PATH_MAX + 32];
    snprintf(group, sizeof group, "%s%s", mount, strcmp(path, "/") ? path : "");
    for (;;) {
        cores = apply_quota(cores, group, unified);
        char *last_part = strrchr(group + strlen(mount), '/');
        if (!last_part)
            return cores;
        *last_part = '\0';
    }
}

static bool lists_cpu(char *controllers) {
    while (controllers)
        if (!strcmp(strsep(&controllers, ","), "cpu"))
            return true;
    return false;
}

static uint32_t within_quotas(uint32_t cores) {
    FILE *groups = fopen("/proc/self/cgroup", "re");
    if (!groups)
        return cores;
    /* Each line is "id:controllers:path", and the unified hierarchy lists no controllers. */
    char line[PATH_MAX];
    while (fgets(line, sizeof line, groups)) {
        char *rest = line;
        strsep(&rest, ":");
        char *controllers = strsep(&rest, ":");
        const char *path = strsep(&rest, "\n");
        if (!path)
            continue;
        bool unified = !*controllers;
        if (unified || lists_cpu(controllers))
            cores = apply_quotas(cores, path, unified);
    }
    fclose(groups);
    return cores;
}

/* A launcher may have bound this rank to some of them. The kernel cuts a wish for every core down
 * to those of the job. */
static uint32_t cores_of_job(void) {
    cpu_set_t own[MOST_CPUS / CPU_SETSIZE], all[MOST_CPUS / CPU_SETSIZE];
    memset(all, 0xFF, sizeof all);
    if (sched_getaffinity(0, sizeof own, own) != 0 || sched_setaffinity(0, sizeof all, all) != 0)
        return cores_in_affinity();
    uint32_t cores = cores_in_affinity();
    sched_setaffinity(0, sizeof own, own);
    return cores;
}

uint32_t usable_cores(void) {
    uint32_t cores = within_quotas(cores_in_affinity());
    Rank rank = rank_of_process();
    if (rank.local_count == 1)
        return cores;
    /* Slurm may confine each task to its own cores, which hides the job's. */
    uint32_t share = rank.cores ? rank.cores : within_quotas(cores_of_job()) / rank.local_count;
    return share < 1 ? 1 : share < cores ? share : cores;
}
