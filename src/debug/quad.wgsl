// Colours each point by the tile that it lies in.

struct Quad {
    shear: vec4<i32>,
    area: vec4<i32>,
    shift: vec2<i32>,
    grid_width: i32,
    is_hex: u32,
    opacity: f32,
}

@group(2) @binding(0) var<uniform> quad: Quad;
@group(2) @binding(1) var colors: texture_2d<f32>;

fn nearest_centre(at: vec2<f32>) -> vec2<f32> {
    let near = round(at);
    if quad.is_hex == 0u {
        return near;
    }
    let rest = at - near;
    if abs(rest.x) >= abs(rest.y) {
        return near + vec2(round(rest.x + 0.5 * rest.y), 0.0);
    }
    return near + vec2(0.0, round(rest.y + 0.5 * rest.x));
}

@fragment
fn fragment(@location(2) on_lattice: vec2<f32>) -> @location(0) vec4<f32> {
    let centre = vec2<i32>(nearest_centre(on_lattice));
    let tile = centre + ((centre.yx * quad.shear.xy + quad.shear.zw) >> vec2(1u));
    if any(tile < quad.area.xy) || any(tile >= quad.area.zw) {
        return vec4(0.0);
    }
    let index = (tile.y + quad.shift.y) * quad.grid_width + tile.x + quad.shift.x;
    let width = i32(textureDimensions(colors).x);
    let color = textureLoad(colors, vec2(index % width, index / width), 0);
    return vec4(color.rgb, color.a * quad.opacity);
}
