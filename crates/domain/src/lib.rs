//! The types that Probity's crates share: the plan, calls, grades, leases and reports. No I/O.

mod call;
mod case;
mod checks;
mod cost;
mod counts;
mod deal;
mod endpoint;
mod event;
mod fingerprint;
mod grade;
mod lease;
mod limit;
mod plan;
mod reading;
mod revision;
mod run;
mod run_id;
mod schedule;
pub mod text;
mod totals;
mod trial;

pub use call::*;
pub use case::*;
pub use checks::*;
pub use cost::*;
pub use counts::*;
pub use deal::*;
pub use endpoint::*;
pub use event::*;
pub use fingerprint::short_hash;
pub use grade::*;
pub use lease::*;
pub use limit::*;
pub use plan::*;
pub use reading::*;
pub use revision::*;
pub use run::*;
pub use run_id::*;
pub use schedule::*;
pub use totals::*;
pub use trial::*;

/// Declares a fieldless enum whose variants have one snake_case name in JSON, SQL, gRPC and text.
#[macro_export]
macro_rules! named_enum {
    ($(#[$meta:meta])* pub enum $name:ident { $($variants:tt)* }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize, utoipa::ToSchema)]
        #[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
        #[serde(rename_all = "snake_case")]
        #[strum(serialize_all = "snake_case")]
        $(#[$meta])*
        pub enum $name { $($variants)* }

        impl $name {
            pub const ALL: &'static [Self] = <Self as strum::VariantArray>::VARIANTS;

            pub fn name(self) -> &'static str {
                self.into()
            }
        }
    };
}
