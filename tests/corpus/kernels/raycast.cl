// Shades a scene of constant spheres from a camera at the origin.
typedef struct {
  float3 origin, direction;
} Ray;

typedef struct __attribute__((aligned(16))) {
  float4 ball; // the radius is in w
  float albedo;
} Sphere;

constant Sphere scene[2] = {{(float4)(-1.0f, 0.0f, 5.0f, 1.5f), 0.9f},
                            {(float4)(0.75f, 0.5f, 4.0f, 1.0f), 0.5f}};

bool intersect(const Ray *ray, constant Sphere *sphere, float *t) {
  const float3 to_centre = sphere->ball.xyz - ray->origin;
  const float miss = length(cross(to_centre, ray->direction));
  if (miss >= sphere->ball.w) return false;
  *t = dot(to_centre, ray->direction) - sqrt(sphere->ball.w * sphere->ball.w - miss * miss);
  return true;
}

kernel void raycast(global float *image) {
  const float2 pixel = (float2)(get_global_id(0), get_global_id(1));
  const Ray ray = {.origin = (float3)(0.0f),
                   .direction = normalize((float3)(pixel / 16 - 0.5f, 1))};
  float nearest = MAXFLOAT, shade = 0;
  for (int i = 0; i < 2; i++) {
    float t;
    if (!intersect(&ray, &scene[i], &t) || t > nearest) continue;
    nearest = t;
    const float3 normal = normalize(ray.origin + t * ray.direction - scene[i].ball.xyz);
    shade = scene[i].albedo * smoothstep(0.0f, 1.0f, -normal.z);
  }
  image[get_global_id(1) * get_global_size(0) + get_global_id(0)] = shade;
}
