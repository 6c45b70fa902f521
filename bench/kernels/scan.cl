// Inclusive prefix sums within each block of BLOCK threads, by doubling offsets.
#define BLOCK 256

__kernel void scan(int n, __global const int *x, __global int *sums)
{
    __local int partial[BLOCK];
    int t = get_local_id(0);
    int i = get_global_id(0);

    partial[t] = i < n ? x[i] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int offset = 1; offset < BLOCK; offset *= 2) {
        int before = t >= offset ? partial[t - offset] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        partial[t] += before;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (i < n)
        sums[i] = partial[t];
}
