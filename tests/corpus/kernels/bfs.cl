// One level of a breadth-first search. Its variables have names that C++ reserves.
typedef struct Node {
  int first_edge;
  int edge_count;
} Node;

__kernel void bfs(const __global Node *nodes, const __global int *edges, __global int *levels,
                  const __global int *frontier, __global int *next, __global int *next_size,
                  const int frontier_size, const int level) {
  int tid = get_global_id(0);
  if (tid >= frontier_size) return;
  const Node this = nodes[frontier[tid]];
  for (int i = this.first_edge; i < this.first_edge + this.edge_count; i++) {
    const int new = edges[i];
    if (atomic_cmpxchg(&levels[new], -1, level) != -1) continue;
    next[atomic_inc(next_size)] = new;
  }
}
