// One step of falling particles that bounce off the floor, kept as an array of structs.
typedef struct {
    float4 position, velocity;
} Particle;

__kernel void particles(int n, float dt, __global const Particle *before,
                        __global Particle *after)
{
    int i = get_global_id(0);
    if (i >= n)
        return;

    Particle p = before[i];
    if (p.position.y < 0.0f)
        p.velocity.y = 0.8f * fabs(p.velocity.y);
    p.velocity.y -= 9.81f * dt;
    p.position.x += dt * p.velocity.x;
    p.position.y += dt * p.velocity.y;
    p.position.z += dt * p.velocity.z;
    after[i] = p;
}
