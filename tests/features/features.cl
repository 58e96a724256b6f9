// A kernel for each feature, which -D chooses. It runs as one work-group, with `shared`
// zeroed, and each work-item says whether it got the right result.

#if defined(check_fp16)
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
bool works(global int *shared, local int *scratch) {
  half odd = (half)(shared[0] + 2047);
  return odd + (half)1 == (half)2048 && as_ushort(odd) == 0x67ff;
}

#elif defined(check_fp64)
bool works(global int *shared, local int *scratch) {
  return (shared[0] + 1 + 0x1p-50) - 1 == 0x1p-50;
}

#elif defined(check_opencl_c_3)
bool works(global int *shared, local int *scratch) {
  return __OPENCL_C_VERSION__ == 300 && ctz(8 << get_local_linear_id()) == 3 + get_local_id(0);
}

#elif defined(check_generic_address_space)
int store(int *anywhere, int value) {
  return *anywhere = value;
}

bool works(global int *shared, local int *scratch) {
  int id = get_local_id(0), own;
  return store(shared + id, 1) + store(scratch + id, 2) + store(&own, 4) == 7 && shared[id] == 1;
}

#elif defined(check_c11_atomics)
bool works(global int *shared, local int *scratch) {
  volatile global atomic_int *count = (volatile global atomic_int *)shared;
  atomic_fetch_add_explicit(count, 1, memory_order_acq_rel, memory_scope_device);
  barrier(CLK_GLOBAL_MEM_FENCE);
  return atomic_load_explicit(count, memory_order_seq_cst, memory_scope_device) ==
         get_local_size(0);
}

#elif defined(check_int64_atomics)
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
bool works(global int *shared, local int *scratch) {
  global long *wide = (global long *)shared;
  atom_add(wide, 1L << 32);
  atom_max(wide + 1, ((long)get_local_id(0) + 1) << 32);
  barrier(CLK_GLOBAL_MEM_FENCE);
  return wide[0] == (long)get_local_size(0) << 32 && wide[1] == wide[0];
}

#elif defined(check_float_atomics)
#define UPDATE(space, operation, pointer, value)                                       \
  atomic_fetch_##operation##_explicit((volatile space atomic_float *)(pointer), value, \
                                      memory_order_relaxed, memory_scope_work_group)
bool works(global int *shared, local int *scratch) {
  scratch[get_local_id(0)] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  UPDATE(global, add, shared, 0.5F);
  UPDATE(local, add, scratch, 0.5F);
  UPDATE(global, max, shared + 1, 0.5F * (get_local_id(0) + 1));
  UPDATE(local, max, scratch + 1, 0.5F * (get_local_id(0) + 1));
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  return all((int4)(shared[0], shared[1], scratch[0], scratch[1]) ==
             as_int(0.5F * get_local_size(0)));
}

#elif defined(check_sub_groups)
bool works(global int *shared, local int *scratch) {
  uint total = sub_group_reduce_add(1), before = sub_group_scan_exclusive_add(1);
  return total == get_sub_group_size() && before == get_sub_group_local_id();
}

#elif defined(check_sub_group_shuffle)
bool works(global int *shared, local int *scratch) {
  uint lane = get_sub_group_local_id();
  uint first = sub_group_shuffle(lane + 7, 0), neighbour = sub_group_shuffle_xor(lane, 1);
  return first == 7 && neighbour == (lane ^ 1);
}

#elif defined(check_sub_group_ballot)
bool works(global int *shared, local int *scratch) {
  return sub_group_ballot(get_sub_group_local_id() == 1).x == 2;
}

#elif defined(check_work_group_collectives)
bool works(global int *shared, local int *scratch) {
  uint total = work_group_reduce_add(1), before = work_group_scan_exclusive_add(1);
  return total == get_local_size(0) && before == get_local_id(0);
}

#elif defined(check_integer_dot_product)
bool works(global int *shared, local int *scratch) {
  char4 bytes = (char4)(1, -2, 3, get_local_id(0));
  int sum = 14 + bytes.w * bytes.w;
  return dot(bytes, bytes) == sum && dot_4x8packed_ss_int(as_uint(bytes), as_uint(bytes)) == sum;
}

#elif defined(check_printf)
bool works(global int *shared, local int *scratch) {
  // Success is 0, but Intel's CPU runtime gives a count.
  return get_local_id(0) > 0 || printf("printed by %d\n", shared[0]) >= 0;
}

#elif defined(check_images)
// The conformance suite runs such kernels.
kernel void copy_pixel(write_only image2d_t to, read_only image2d_t from, sampler_t sampler) {
  write_imagef(to, (int2)0, read_imagef(from, sampler, (float2)0));
}

bool works(global int *shared, local int *scratch) {
  return __IMAGE_SUPPORT__ == 1;
}

#elif defined(check_matrix) || defined(check_tensor_cores)
// These need whole sub-groups, which tests/language has.
kernel void fill_matrix(global float *to) {
  anydev_matrix_store(anydev_matrix_fill(1), to, 16);
}

bool works(global int *shared, local int *scratch) {
  return cl_anydev_matrix == 1;
}
#endif

kernel void check(global int *shared, global int *is_right) {
  local int scratch[16];
  is_right[get_global_id(0)] = works(shared, scratch);
}
