// Moving whole rows: through a list of indices, and into or out of a quantised format.

INLINE long index_at(const layout *list, global const uchar *data, uint3 place) {
  global const uchar *entry =
      data + row_offset(list, repeated(list, (uint3)(place.yz, 0))) + place.x * list->stride[0];
  return list->format == I64 ? *(global const long *)entry : *(global const int *)entry;
}

INLINE void move_row(const layout *result, global uchar *to, const layout *source,
                     global const uchar *from) {
  uint first = get_group_id(0) * MOVE_CHUNK;
  uint end = min(first + MOVE_CHUNK, result->size[0]);
  if (!is_quantised(result->format)) {
    FOR_OWN_PIECES (i, first, end) {
      write_plain(result, to, i, read_any(source, from, i));
    }
    return;
  }
  for (uint i = first + LANE * 32; i < end; i += LANES * 32) {
    float values[32];
    ROLLED for (uint j = 0; j < 32; j += PIECE) {
      store_piece(read_plain(source, from, i + j), 0, values + j);
    }
    write_block(result->format, to + i / 32 * block_bytes(result->format), values);
  }
}

// Each list is optional, and picks the rows of one side. An index outside it moves nothing.
TEAM_KERNEL move_rows(OUTPUT(result), INPUT(source), INPUT(picks), INPUT(targets)) {
  uint3 place = picks_data ? own_place(&result) : own_place(&source);
  long from = picks_data ? index_at(&picks, picks_data, place) : place.x;
  long to = targets_data ? index_at(&targets, targets_data, place) : place.x;
  if ((ulong)from >= source.size[1] || (ulong)to >= result.size[1]) return;
  move_row(&result, ROW(result, (uint3)((uint)to, place.yz)), &source,
           ROW(source, (uint3)((uint)from, place.yz)));
}

// Adds to each row the row of `table` that its index picks, if there is such a row.
TEAM_KERNEL add_picked(OUTPUT(result), INPUT(source), INPUT(table), INPUT(picks)) {
  uint3 place = own_place(&result);
  uint pick = index_at(&picks, picks_data, place);
  FOR_OWN_PIECES (i, 0, result.size[0]) {
    floats x = read_plain(&source, ROW(source, place), i);
    if (pick < table.size[1]) x += read_plain(&table, ROW(table, (uint3)(pick, 0, 0)), i);
    write_plain(&result, ROW(result, place), i, x);
  }
}
