// Operations on a window that slides along a row or over an image.

// A row of the result has what one window covers in every channel of an image.
TEAM_KERNEL unfold(OUTPUT(result), INPUT(images), const window shape) {
  uint3 place = own_place(&result);
  uint area = shape.size[0] * shape.size[1];
  FOR_OWN (i, result.size[0]) {
    uint channel = i / area;
    uint within = i - channel * area;
    uint x =
        place.x * shape.step[0] + within % shape.size[0] * shape.dilation[0] - shape.padding[0];
    uint y =
        place.y * shape.step[1] + within / shape.size[0] * shape.dilation[1] - shape.padding[1];
    float value = 0;
    if (x < images.size[0] && y < images.size[1]) {
      value =
          read_one(images.format, ROW(images, (uint3)(y, channel, place.z)) + x * images.stride[0]);
    }
    write_one(result.format, ROW(result, place) + i * result.stride[0], value);
  }
}
