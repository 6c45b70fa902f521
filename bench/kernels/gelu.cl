// The tanh form of the GELU activation, indexed by size_t.
__kernel void gelu(ulong n, __global const float *x, __global float *y)
{
    size_t i = get_global_id(0);
    if (i < n) {
        float v = x[i];
        y[i] = 0.5f * v * (1.0f + tanh(0.7978846f * (v + 0.044715f * v * v * v)));
    }
}
