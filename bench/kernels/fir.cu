// A low-pass filter whose weights are in constant memory. x has TAPS - 1 more elements than y.
#define TAPS 15

__constant__ float weights[TAPS] = {
    -0.004f, -0.007f, 0.0f, 0.029f, 0.083f, 0.149f, 0.205f, 0.227f,
    0.205f, 0.149f, 0.083f, 0.029f, 0.0f, -0.007f, -0.004f,
};

extern "C" __global__ void fir(int n, const float *x, float *y)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        float sum = 0.0f;
        for (int k = 0; k < TAPS; k++)
            sum += weights[k] * x[i + k];
        y[i] = sum;
    }
}
