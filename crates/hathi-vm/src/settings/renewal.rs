//! Going back to the settings that a program starts with.

use super::Settings;
use crate::{Result, Vm};

impl Vm {
    pub(crate) fn restore_settings(&mut self) -> Result<()> {
        let Settings { configured, generation, .. } = std::mem::take(&mut self.settings);
        self.settings = Settings { configured: configured.clone(), generation, ..Settings::default() };
        self.apply_default_settings();
        for (name, value) in configured.iter() {
            let setting = self.setting(name);
            setting.map(|setting| setting.admits(self, value)).transpose()?;
            self.apply_setting(name, Some(value))?;
            setting.map(|setting| setting.follow(self)).transpose()?;
        }
        Ok(())
    }
}
