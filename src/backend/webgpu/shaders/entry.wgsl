// `zero` is always 0, which the compiler cannot know.
struct Parameters { first_group: i32, zero: u32, $Fields }
@group(0) @binding(0) var<uniform> p: Parameters;

@compute @workgroup_size($Threads)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  work(p.first_group + i32(group.x), i32(lane));
}

// Compilers rearrange arithmetic as if it were exact, and as if there were no NaN. They cannot see
// through this.
fn keep32(x: f32) -> f32 { return bitcast<f32>(bitcast<u32>(x) ^ p.zero); }
fn size32(x: f32) -> u32 { return (bitcast<u32>(x) ^ p.zero) & 0x7fffffffu; }
fn finite32(x: f32) -> bool { return size32(x) < 0x7f800000u; }
fn unfolded32(bits: u32) -> f32 { return bitcast<f32>(bits ^ p.zero); }

// As in the host's enumeration: all, lower, upper.
fn lies_in(part: i32, i: i32, j: i32) -> bool {
  return ((part != 1) | (j <= i)) & ((part != 2) | (j >= i));
}
