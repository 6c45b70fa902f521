// How many steps of the Collatz map take first + i to 1.
__kernel void collatz(int n, ulong first, __global int *length)
{
    int i = get_global_id(0);
    if (i >= n)
        return;

    int steps = 0;
    for (ulong value = first + i; value != 1; steps++)
        value = value % 2 == 0 ? value / 2 : 3 * value + 1;
    length[i] = steps;
}
