// c = a * b for n x n row-major matrices, one thread per element of c.
__kernel void matmul_naive(int n, __global const float *a, __global const float *b,
                           __global float *c)
{
    int col = get_global_id(0);
    int row = get_global_id(1);
    if (row < n && col < n) {
        float sum = 0.0f;
        for (int k = 0; k < n; k++)
            sum += a[row * n + k] * b[k * n + col];
        c[row * n + col] = sum;
    }
}
