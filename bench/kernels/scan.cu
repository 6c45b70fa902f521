// Inclusive prefix sums within each block of BLOCK threads, by doubling offsets.
#define BLOCK 256

extern "C" __global__ void scan(int n, const int *x, int *sums)
{
    __shared__ int partial[BLOCK];
    int t = threadIdx.x;
    int i = blockIdx.x * blockDim.x + threadIdx.x;

    partial[t] = i < n ? x[i] : 0;
    __syncthreads();
    for (int offset = 1; offset < BLOCK; offset *= 2) {
        int before = t >= offset ? partial[t - offset] : 0;
        __syncthreads();
        partial[t] += before;
        __syncthreads();
    }
    if (i < n)
        sums[i] = partial[t];
}
