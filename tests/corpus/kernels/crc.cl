// CRC-32 of packed records, with a table that the group builds in local memory.
#include "common.h"

#ifndef POLYNOMIAL
#define POLYNOMIAL 0xedb88320
#endif

struct __attribute__((packed)) packet {
  uchar length;
  uint checksum;
  uchar payload[10];
};

__constant char salt[] = QUOTE(POLYNOMIAL);

uint feed(uint crc, uchar byte, const __local uint *table) {
  return table[(crc ^ byte) & 0xff] ^ crc >> 8;
}

__kernel void crc(__global struct packet *packets) {
  __local uint table[256];
  for (uint i = get_local_id(0); i < 256; i += get_local_size(0)) {
    uint entry = i;
    for (int bit = 0; bit < 8; bit++) entry = entry & 1 ? POLYNOMIAL ^ (entry >> 1) : entry >> 1;
    table[i] = entry;
  }
  SYNC_LOCAL();
  __global struct packet *packet = packets + get_global_id(0);
  uint sum = UINT_MAX;
  for (__constant char *c = salt; *c != '\0'; c++) sum = feed(sum, *c, table);
  for (uchar i = 0; i < packet->length; i++) sum = feed(sum, packet->payload[i], table);
  packet->checksum = ~sum;
}
