// A low-pass filter whose weights are in constant memory. x has TAPS - 1 more elements than y.
#define TAPS 15

__constant float weights[TAPS] = {
    -0.004f, -0.007f, 0.0f, 0.029f, 0.083f, 0.149f, 0.205f, 0.227f,
    0.205f, 0.149f, 0.083f, 0.029f, 0.0f, -0.007f, -0.004f,
};

__kernel void fir(int n, __global const float *x, __global float *y)
{
    int i = get_global_id(0);
    if (i < n) {
        float sum = 0.0f;
        for (int k = 0; k < TAPS; k++)
            sum += weights[k] * x[i + k];
        y[i] = sum;
    }
}
