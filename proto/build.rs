//! Generates the gRPC code with protox, so that a build needs no `protoc`.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=probity.proto");
    tonic_prost_build::configure().compile_fds(protox::compile(["probity.proto"], ["."])?)?;
    Ok(())
}
