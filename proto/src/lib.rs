//! Probity's gRPC contract.
