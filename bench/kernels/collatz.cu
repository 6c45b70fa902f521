// How many steps of the Collatz map take first + i to 1.
extern "C" __global__ void collatz(int n, unsigned long long first, int *length)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;

    int steps = 0;
    for (unsigned long long value = first + i; value != 1; steps++)
        value = value % 2 == 0 ? value / 2 : 3 * value + 1;
    length[i] = steps;
}
