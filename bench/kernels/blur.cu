// A 3 x 3 binomial blur of an 8-bit grey image, with the edge pixels repeated.
extern "C" __global__ void blur(int width, int height, const unsigned char *src, unsigned char *dst)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height)
        return;

    int sum = 0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++) {
            int col = min(max(x + dx, 0), width - 1), row = min(max(y + dy, 0), height - 1);
            sum += src[row * width + col] * (2 - dx * dx) * (2 - dy * dy);
        }
    dst[y * width + x] = (sum + 8) / 16;
}
