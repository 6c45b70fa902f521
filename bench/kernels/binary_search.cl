// For each query, the position of the first key that is not less than it.
__kernel void binary_search(int n, int key_count, __global const int *keys,
                            __global const int *queries, __global int *position)
{
    int i = get_global_id(0);
    if (i >= n)
        return;

    int query = queries[i];
    int low = 0, high = key_count;
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (keys[middle] < query)
            low = middle + 1;
        else
            high = middle;
    }
    position[i] = low;
}
