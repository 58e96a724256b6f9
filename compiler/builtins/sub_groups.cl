// Shuffles and votes in a sub-group, which has at most 32 work-items. Reductions and scans are in
// each target's collectives.cl.
#include "compiler/builtins/collectives.h"

static uint own_lane(void) {
  return get_sub_group_local_id();
}

// ---- Shuffles

#define SHUFFLES(T)                                                        \
  OVERLOAD T sub_group_shuffle(T value, uint lane) {                       \
    RETURN_SHUFFLED(T, __anydev_shuffle, value, lane);                     \
  }                                                                        \
  OVERLOAD T sub_group_shuffle_xor(T value, uint mask) {                   \
    return sub_group_shuffle(value, own_lane() ^ mask);                    \
  }                                                                        \
  OVERLOAD T sub_group_shuffle_up(T value, uint distance) {                \
    return sub_group_shuffle(value, own_lane() - distance);                \
  }                                                                        \
  OVERLOAD T sub_group_shuffle_down(T value, uint distance) {              \
    return sub_group_shuffle(value, own_lane() + distance);                \
  }                                                                        \
  OVERLOAD T sub_group_broadcast(T value, uint lane) {                     \
    return sub_group_shuffle(value, lane);                                 \
  }                                                                        \
  OVERLOAD T sub_group_non_uniform_broadcast(T value, uint lane) {         \
    return sub_group_shuffle(value, lane);                                 \
  }                                                                        \
  OVERLOAD T sub_group_broadcast_first(T value) {                          \
    return sub_group_shuffle(value, __builtin_ctz(__anydev_ballot(true))); \
  }

FOR_INTEGER_TYPES(SHUFFLES)
FOR_FLOATING_TYPES(SHUFFLES)

// ---- Votes

OVERLOAD int sub_group_any(int vote) {
  return __anydev_ballot(vote) != 0;
}

OVERLOAD int sub_group_all(int vote) {
  return __anydev_ballot(!vote) == 0;
}

OVERLOAD uint4 sub_group_ballot(int vote) {
  return (uint4)(__anydev_ballot(vote), 0, 0, 0);
}

// ---- Ballots, in which only the bits of the sub-group's lanes count

static uint lanes_to(uint last) {
  return UINT_MAX >> (31 - last);
}

static uint all_lanes(void) {
  return lanes_to(get_sub_group_size() - 1);
}

#define MASK(relation, bits)                             \
  OVERLOAD uint4 get_sub_group_##relation##_mask(void) { \
    return (uint4)(bits, 0, 0, 0);                       \
  }

MASK(eq, 1u << own_lane())
MASK(le, lanes_to(own_lane()))
MASK(lt, lanes_to(own_lane()) >> 1)
MASK(ge, all_lanes() & ~get_sub_group_lt_mask().x)
MASK(gt, all_lanes() & ~get_sub_group_le_mask().x)

OVERLOAD int sub_group_ballot_bit_extract(uint4 ballot, uint lane) {
  return ballot.x >> lane & 1;
}

OVERLOAD int sub_group_inverse_ballot(uint4 ballot) {
  return sub_group_ballot_bit_extract(ballot, own_lane());
}

OVERLOAD uint sub_group_ballot_bit_count(uint4 ballot) {
  return popcount(ballot.x & all_lanes());
}

OVERLOAD uint sub_group_ballot_inclusive_scan(uint4 ballot) {
  return popcount(ballot.x & get_sub_group_le_mask().x);
}

OVERLOAD uint sub_group_ballot_exclusive_scan(uint4 ballot) {
  return popcount(ballot.x & get_sub_group_lt_mask().x);
}

OVERLOAD uint sub_group_ballot_find_lsb(uint4 ballot) {
  return ctz(ballot.x & all_lanes());
}

OVERLOAD uint sub_group_ballot_find_msb(uint4 ballot) {
  return 31 - clz(ballot.x & all_lanes());
}
