// The image functions, as "Image Addressing and Filtering" in OpenCL's specification has them.
//
// An image is the address of its view, and a sampler is its bits; see compiler/images.h.
#include "compiler/builtins/pixels.h"

#define VIEW(image) ((View)AS(ulong, image))
#define BITS_OF(sampler) ((uint)AS(ulong, sampler))

// clang calls this wherever a program uses a constant sampler.
constant void *__translate_sampler_initializer(uint bits) {
  return (constant void *)(ulong)bits;
}

// ---- Sampling
//
// All axes are worked on at once, and those that an image lacks are dropped later. Every call
// is inlined, whereupon a constant sampler folds away.

HELPER int4 sizes_of(View view) {
  return (int4)(view->width, view->height, view->depth, 1);
}

HELPER int clamp_to_edge(int index, uint size) {
  return __builtin_elementwise_min((uint)__builtin_elementwise_max(index, 0), size - 1);
}

HELPER int4 clamp_to_edge(int4 index, int4 sizes) {
  return (int4)(clamp_to_edge(index.x, sizes.x), clamp_to_edge(index.y, sizes.y),
                clamp_to_edge(index.z, sizes.z), 0);
}

// It may be one size too low or too high in a mode that repeats. With ADDRESS_NONE, as with
// ADDRESS_CLAMP, what is outside stays there and so reads the border.
HELPER int4 apply_address_mode(int4 index, int4 sizes, uint sampler) {
  uint mode = sampler & SAMPLER_ADDRESS_MASK;
  if (mode == SAMPLER_ADDRESS_NONE || mode == SAMPLER_ADDRESS_CLAMP) return index;
  if (mode != SAMPLER_ADDRESS_REPEAT) return clamp_to_edge(index, sizes);
  return index + (sizes & (index < 0)) - (sizes & (index >= sizes));
}

// Far enough outside any image, but within an int's range. A NaN becomes the lowest.
HELPER float4 limit(float4 position) {
  position = position > -2.0f ? position : -2.0f;
  return position < 1.5f * IMAGE_VIEW_MAX_SIZE ? position : 1.5f * IMAGE_VIEW_MAX_SIZE;
}

HELPER float4 in_pixels(float4 point, int4 sizes, uint sampler) {
  uint mode = sampler & SAMPLER_ADDRESS_MASK;
  if (mode == SAMPLER_ADDRESS_REPEAT) point -= __builtin_elementwise_floor(point);
  if (mode == SAMPLER_ADDRESS_MIRRORED_REPEAT) {
    point = __builtin_elementwise_abs(point - 2 * __builtin_elementwise_roundeven(point * 0.5f));
  }
  if (sampler & SAMPLER_NORMALIZED_COORDS) point *= __builtin_convertvector(sizes, float4);
  return limit(point);
}

// An image with fewer than three axes has `layer` for its z.
HELPER uint4 read_at(View view, int axes, int4 index, int layer) {
  return __anydev_read_pixel(view, index.x, axes > 1 ? index.y : 0, axes > 2 ? index.z : layer);
}

HELPER void write_at(View view, int axes, int4 index, int layer, uint4 colour) {
  __anydev_write_pixel(view, index.x, axes > 1 ? index.y : 0, axes > 2 ? index.z : layer, colour.x,
                       colour.y, colour.z, colour.w);
}

HELPER float4 blend(View view, int axes, uint sampler, float4 position, int layer) {
  float4 shifted = position - 0.5f;
  float4 whole = __builtin_elementwise_floor(shifted);
  float4 fraction = shifted - whole;
  int4 low = __builtin_convertvector(whole, int4);
  int4 high = apply_address_mode(low + 1, sizes_of(view), sampler);
  low = apply_address_mode(low, sizes_of(view), sampler);
  float4 sum = -0.0f;
  for (int corner = 0; corner < 1 << axes; corner++) {
    int4 is_high = (corner & (int4)(1, 2, 4, 8)) != 0;
    float4 shares = is_high ? fraction : 1 - fraction;
    float weight = shares.x * (axes > 1 ? shares.y : 1) * (axes > 2 ? shares.z : 1);
    sum += weight * AS(float4, read_at(view, axes, is_high ? high : low, layer));
  }
  return sum;
}

static OVERLOAD uint4 sample(View view, int axes, uint sampler, int4 index, int layer) {
  return read_at(view, axes, apply_address_mode(index, sizes_of(view), sampler), layer);
}

static OVERLOAD uint4 sample(View view, int axes, uint sampler, float4 point, int layer) {
  float4 position = in_pixels(point, sizes_of(view), sampler);
  if (sampler & SAMPLER_FILTER_LINEAR) {
    return AS(uint4, blend(view, axes, sampler, position, layer));
  }
  int4 index = __builtin_convertvector(__builtin_elementwise_floor(position), int4);
  return sample(view, axes, sampler, index, layer);
}

HELPER int nearest_layer(View view, int layer) {
  return clamp_to_edge(layer, view->depth);
}

HELPER int nearest_layer(View view, float layer) {
  return nearest_layer(view, (int)__builtin_elementwise_roundeven(limit((float4)layer).x));
}

// ---- The overloads

// Each type has the width of its coordinates, its axes, and macros that take a coordinate apart.
#define FOR_SAMPLED_TYPES(F, ...)                            \
  F(image1d_t, , 1, SPREAD_1, NO_LAYER, ##__VA_ARGS__)       \
  F(image1d_array_t, 2, 1, SPREAD_2, LAYER_Y, ##__VA_ARGS__) \
  F(image2d_t, 2, 2, SPREAD_2, NO_LAYER, ##__VA_ARGS__)      \
  F(image2d_array_t, 4, 2, SPREAD_4, LAYER_Z, ##__VA_ARGS__) \
  F(image3d_t, 4, 3, SPREAD_4, NO_LAYER, ##__VA_ARGS__)
#define FOR_IMAGE_TYPES(F, ...)                                                                   \
  FOR_SAMPLED_TYPES(F, ##__VA_ARGS__) F(image1d_buffer_t, , 1, SPREAD_1, NO_LAYER, ##__VA_ARGS__)
#define SPREAD_1(at) (at)
#define SPREAD_2(at) ((at).xyyy)
#define SPREAD_4(at) (at)
#define NO_LAYER(at) 0
#define LAYER_Y(at) (at).y
#define LAYER_Z(at) (at).z

// Each suffix has the type of its colours, and that of the words that hold them.
#define FOR_COLOURS(F, ...)                                          \
  F(f, float4, float4, __VA_ARGS__) F(h, half4, float4, __VA_ARGS__) \
  F(i, int4, int4, __VA_ARGS__) F(ui, uint4, uint4, __VA_ARGS__)

#define SAMPLED(suffix, Colour, Words, Number, Image, n, axes, SPREAD, LAYER)                  \
  OVERLOAD Colour read_image##suffix(read_only Image image, sampler_t sampler, Number##n at) { \
    int layer = nearest_layer(VIEW(image), LAYER(at));                                         \
    uint4 words = sample(VIEW(image), axes, BITS_OF(sampler), (Number##4)SPREAD(at), layer);   \
    return __builtin_convertvector(AS(Words, words), Colour);                                  \
  }

#define READ(suffix, Colour, Words, access, Image, n, axes, SPREAD, LAYER) \
  OVERLOAD Colour read_image##suffix(access Image image, int##n at) {      \
    int layer = nearest_layer(VIEW(image), LAYER(at));                     \
    uint4 words = read_at(VIEW(image), axes, (int4)SPREAD(at), layer);     \
    return __builtin_convertvector(AS(Words, words), Colour);              \
  }

#define WRITE(suffix, Colour, Words, access, Image, n, axes, SPREAD, LAYER)         \
  OVERLOAD void write_image##suffix(access Image image, int##n at, Colour colour) { \
    uint4 words = AS(uint4, __builtin_convertvector(colour, Words));                \
    write_at(VIEW(image), axes, (int4)SPREAD(at), LAYER(at), words);                \
  }

#define DEFINE(Image, n, axes, SPREAD, LAYER, F, variant) \
  FOR_COLOURS(F, variant, Image, n, axes, SPREAD, LAYER)
FOR_SAMPLED_TYPES(DEFINE, SAMPLED, int)
FOR_SAMPLED_TYPES(DEFINE, SAMPLED, float)
FOR_IMAGE_TYPES(DEFINE, READ, read_only)
FOR_IMAGE_TYPES(DEFINE, READ, read_write)
FOR_IMAGE_TYPES(DEFINE, WRITE, write_only)
FOR_IMAGE_TYPES(DEFINE, WRITE, read_write)

// ---- Queries. clang declares only those that suit each type.

#define QUERIES(Image, n, axes, SPREAD, LAYER, access)                                       \
  OVERLOAD int get_image_width(access Image image) { return VIEW(image)->width; }            \
  OVERLOAD int get_image_height(access Image image) { return VIEW(image)->height; }          \
  OVERLOAD int get_image_depth(access Image image) { return VIEW(image)->depth; }            \
  OVERLOAD size_t get_image_array_size(access Image image) { return VIEW(image)->depth; }    \
  OVERLOAD int get_image_channel_order(access Image image) { return VIEW(image)->order; }    \
  OVERLOAD int get_image_channel_data_type(access Image image) { return VIEW(image)->type; }

#define ALL_QUERIES(access)                                                                      \
  FOR_IMAGE_TYPES(QUERIES, access)                                                               \
  OVERLOAD int2 get_image_dim(access image2d_t image) { return sizes_of(VIEW(image)).xy; }       \
  OVERLOAD int2 get_image_dim(access image2d_array_t image) { return sizes_of(VIEW(image)).xy; } \
  OVERLOAD int4 get_image_dim(access image3d_t image) {                                          \
    return (int4)(sizes_of(VIEW(image)).xyz, 0);                                                 \
  }
ALL_QUERIES(read_only)
ALL_QUERIES(write_only)
ALL_QUERIES(read_write)
