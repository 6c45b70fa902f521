// A running median: each thread sorts its window in a private array.
#define WINDOW 9

extern "C" __global__ void median(int n, const float *x, float *out)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;

    float sorted[WINDOW];
    for (int k = 0; k < WINDOW; k++) {
        float value = x[min(i + k, n - 1)];
        int j = k;
        for (; j > 0 && sorted[j - 1] > value; j--)
            sorted[j] = sorted[j - 1];
        sorted[j] = value;
    }
    out[i] = sorted[WINDOW / 2];
}
