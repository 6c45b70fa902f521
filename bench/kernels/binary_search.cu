// For each query, the position of the first key that is not less than it.
extern "C" __global__ void binary_search(int n, int key_count, const int *keys,
                                         const int *queries, int *position)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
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
