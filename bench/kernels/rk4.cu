// Steps Van der Pol oscillators, each with its own damping, by fourth-order Runge-Kutta.

__device__ double acceleration(double mu, double x, double v)
{
    return mu * (1.0 - x * x) * v - x;
}

extern "C" __global__ void rk4(int n, int steps, double h, const double *damping,
                               double *end)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;

    double mu = damping[i], x = 1.0, v = 0.0;
    for (int step = 0; step < steps; step++) {
        double a1 = acceleration(mu, x, v);
        double v2 = v + 0.5 * h * a1, a2 = acceleration(mu, x + 0.5 * h * v, v2);
        double v3 = v + 0.5 * h * a2, a3 = acceleration(mu, x + 0.5 * h * v2, v3);
        double v4 = v + h * a3, a4 = acceleration(mu, x + h * v3, v4);
        x += h / 6.0 * (v + 2.0 * v2 + 2.0 * v3 + v4);
        v += h / 6.0 * (a1 + 2.0 * a2 + 2.0 * a3 + a4);
    }
    end[i] = x;
}
