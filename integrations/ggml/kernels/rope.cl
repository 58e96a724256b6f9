// Rotary position embedding. A team finds a token's angles once, and turns all its heads by them.

// A token may have four positions. Gives the one for a pair, and the pair's step in the series of
// frequencies.
INLINE uint2 section_of(const rotation *rule, uint pair) {
  if (rule->sectioning == ONE_POSITION) return (uint2)(0, pair);
  uint4 sizes = vload4(0, rule->sections);
  uint sector = pair % (sizes.x + sizes.y + sizes.z + sizes.w);
  if (rule->sectioning == SECTIONS_INTERLEAVED) {
    uint size = sector % 3 == 0 ? sizes.x : sector % 3 == 1 ? sizes.y : sizes.z;
    return (uint2)(sector < 3 * size ? sector % 3 : 3, pair);
  }
  uint section = 0;
  for (; sector >= sizes.x; sizes = sizes.yzwx, section++) {
    sector -= sizes.x;
  }
  return (uint2)(section, rule->sectioning == SECTIONS_RESTARTING ? sector : pair);
}

// Turns the angles, which lie in `sines`, into those and the cosines.
INLINE void find_turns(local float *cosines, local float *sines, const rotation *rule) {
#if FOR_PROCESSORS
  FOR_OWN_PIECES (pair, 0, rule->pairs) {
    floats angles = up_to(rule->pairs, pair, load_piece(0, sines + pair), 0);
    store_piece(cos(angles) * rule->magnitude, 0, cosines + pair);
    store_piece(sin(angles) * rule->magnitude, 0, sines + pair);
  }
#else
  FOR_OWN (pair, rule->pairs) {
    cosines[pair] = cos(sines[pair]) * rule->magnitude;
    sines[pair] = sin(sines[pair]) * rule->magnitude;
  }
#endif
}

// Elements of a head are packed. The team has a batch of `heads` heads, whose number is `place.x`.
// With `targets`, those say where in the result each token goes. A lane keeps to its own pairs.
INLINE void turn_heads(OUTPUT(result), INPUT(source), INPUT(positions), INPUT(divisors),
                       INPUT(targets), const rotation rule, uint heads, uint3 place,
                       local float *cosines, local float *sines) {
  long target = targets_data ? index_at(&targets, targets_data, (uint3)(place.y, 0, 0)) : place.y;
  FOR_OWN (pair, rule.pairs) {
    uint2 section = section_of(&rule, pair);
    int position = ((global const int *)ROW(positions, 0))[section.x * source.size[2] + place.y];
    float divisor = divisors_data ? ((global const float *)ROW(divisors, 0))[pair] : 1;
    float angle = position * exp2(rule.decay * section.y) / divisor;
    float ramp = 1 - clamp((pair - rule.ramp_start) / rule.ramp_length, 0.0f, 1.0f);
    sines[pair] = angle * mix(rule.frequency_scale, 1.0f, ramp * rule.extrapolation);
  }
  find_turns(cosines, sines, &rule);
  if ((ulong)target >= result.size[2]) return;
  uint from_bytes = element_bytes(source.format), to_bytes = element_bytes(result.format);
  for (uint head = place.x * heads; head < min((place.x + 1) * heads, source.size[1]); head++) {
    global const uchar *from = ROW(source, (uint3)(head, place.yz));
    global uchar *to = ROW(result, (uint3)(head, (uint)target, place.z));
    FOR_OWN (pair, rule.pairs) {
      uint first = rule.first + pair * rule.step, second = first + rule.partner;
      float x = read_one(source.format, from + first * from_bytes);
      float y = read_one(source.format, from + second * from_bytes);
      write_one(result.format, to + first * to_bytes, x * cosines[pair] - y * sines[pair]);
      write_one(result.format, to + second * to_bytes, x * sines[pair] + y * cosines[pair]);
    }
    FOR_OWN (other, source.size[0] - 2 * rule.pairs) {
      uint at = other < rule.first ? other : other + 2 * rule.pairs;
      write_one(result.format, to + at * to_bytes, read_one(source.format, from + at * from_bytes));
    }
  }
}

TEAM_KERNEL rope(OUTPUT(result), INPUT(source), INPUT(targets), INPUT(positions), INPUT(divisors),
                 const rotation rule, uint heads) {
  local float cosines[MAX_HEAD_SIZE / 2], sines[MAX_HEAD_SIZE / 2];
  turn_heads(result_data, result, source_data, source, positions_data, positions, divisors_data,
             divisors, targets_data, targets, rule, heads, own_place(&source), cosines, sines);
}

#if !FOR_PROCESSORS
// What lies between the products and attention. Dimension 1 of the range has the batches of the
// queries, then from `first_keys` those of the keys, and at `mover` a team that moves the token's
// values into their cache. Either of the last two may have no team.
TEAM_KERNEL rope_and_cache(OUTPUT(turned), INPUT(queries), INPUT(query_targets), OUTPUT(key_cache),
                           INPUT(keys), INPUT(key_targets), OUTPUT(value_cache), INPUT(values),
                           INPUT(value_targets), INPUT(positions), INPUT(divisors),
                           const rotation rule, uint heads, uint first_keys, uint mover) {
  local float cosines[MAX_HEAD_SIZE / 2], sines[MAX_HEAD_SIZE / 2];
  uint team = get_group_id(1), token = get_group_id(2);
  if (team < first_keys) {
    turn_heads(turned_data, turned, queries_data, queries, positions_data, positions, divisors_data,
               divisors, query_targets_data, query_targets, rule, heads, (uint3)(team, token, 0),
               cosines, sines);
  } else if (team < mover) {
    turn_heads(key_cache_data, key_cache, keys_data, keys, positions_data, positions, divisors_data,
               divisors, key_targets_data, key_targets, rule, heads,
               (uint3)(team - first_keys, token, 0), cosines, sines);
  } else {
    uint3 place = (uint3)(token, 0, 0);
    long target = index_at(&value_targets, value_targets_data, place);
    if ((ulong)target >= value_cache.size[1]) return;
    move_row(&value_cache, ROW(value_cache, (uint3)((uint)target, 0, 0)), &values,
             ROW(values, place));
  }
}
#endif
