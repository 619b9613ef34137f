use probity_campaign::{Campaign, Overrides};

use crate::{
    arguments::{CampaignFile, env},
    failure::Result,
    terminal,
};

/// Loads a campaign and prints its warnings.
pub fn load(file: &CampaignFile, on_server: bool) -> Result<Campaign> {
    let overrides = Overrides { trials: file.trials, require: file.require, draft: file.draft, on_server };
    let campaign = probity_campaign::load(&file.file, &overrides, &env)?;
    campaign.warnings.iter().for_each(|warning| terminal::warn(warning));
    Ok(campaign)
}
