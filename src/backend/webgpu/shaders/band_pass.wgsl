// One pass over the elements. A lane takes four neighbours at a time, which fill whole words of any
// type. A total travels as four words: a value's bits, or the sums of an integer's four quarters.

struct Four { low: vec4u, high: vec4u }

fn element_of(four: Four, bytes: u32, k: u32) -> vec2u {
  if bytes == 8u {
    let pair = select(four.low, four.high, k >= 2u);
    return select(pair.xy, pair.zw, k % 2u == 1u);
  }
  return vec2u(extractBits(four.low[k * bytes / 4u], k * bytes % 4u * 8u, 8u * bytes), 0u);
}

// The elements enter from the top, so after four of them the first is at the bottom.
fn with_element(four: Four, bytes: u32, bits: vec2u) -> Four {
  if bytes == 8u { return Four(vec4u(four.low.zw, four.high.xy), vec4u(four.high.zw, bits)); }
  if bytes == 4u { return Four(vec4u(four.low.yzw, bits.x), four.high); }
  let x = four.low.x;
  let y = four.low.y;
  if bytes == 2u { return Four(vec4u((x >> 16u) | (y << 16u), (y >> 16u) | (bits.x << 16u), 0u, 0u), four.high); }
  return Four(vec4u((x >> 8u) | (bits.x << 24u), 0u, 0u, 0u), four.high);
}

fn quarters(bits: vec2u) -> vec4u {
  return vec4u(bits.x & 0xffffu, bits.x >> 16u, bits.y & 0xffffu, bitcast<u32>(bitcast<i32>(bits.y) >> 16u));
}

#if Totals
var<workgroup> of_lane: array<vec4u, 256>;
#end

fn work(group: i32, lane: i32) {
  $Before
  for (var turn = 0; turn < $Turns; turn++) {
    let four = u32((group * $Turns + turn) * 256 + lane);
    if 4u * four >= u32(p.count) { break; }
    $Loads
    for (var k = 0u; k < 4u; k++) {
      let exists = 4u * four + k < u32(p.count);
      faint = false;
      $Steps
      if faint & exists { arena_data[0].x = 1u; }
    }
    $Stores
  }
  $After
}
