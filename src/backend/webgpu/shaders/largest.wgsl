// Each group leaves the bits of its largest magnitude, and the first place that has it. Magnitudes
// are in the order of their bits, with every NaN alike and above them all.

var<workgroup> of_lane: array<vec4u, 256>;

fn better(a: vec4u, b: vec4u) -> vec4u {
  let later = (b.x > a.x) | ((b.x == a.x) & (b.z < a.z));
  return select(a, b, (b.y > a.y) | ((b.y == a.y) & later));
}

fn work(group: i32, lane: i32) {
  var best = vec4u(0u, 0u, 0xffffffffu, 0u);
  for (var i = group * 256 + lane; i < p.count; i += p.groups * 256) {
#if Wide
    let size = vec2u(bitcast<u32>(a_data[a_at(i, 0)]), bitcast<u32>(a_data[a_at(i, 1)]) & 0x7fffffffu);
    let bits = select(size, vec2u(0u, 0x7ff80000u), size.y + min(size.x, 1u) > 0x7ff00000u);
#else
    let bits = vec2u(min(size32(a(i, 0)), 0x7f800001u), 0u);
#end
    best = better(best, vec4u(bits, u32(i), 0u));
  }
  of_lane[lane] = best;
  workgroupBarrier();
  if lane == 0 {
    for (var other = 1; other < 256; other++) { best = better(best, of_lane[other]); }
    parts_data[group] = best;
  }
}
