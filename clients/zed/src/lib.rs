//! Starts llma beside each language's own server, and passes it the settings under `lsp.llma`.

use zed::serde_json::{json, Value};
use zed_extension_api::{self as zed, settings::LspSettings};

const SECTION: &str = "llmAssistant";
const NOT_FOUND: &str = "llma is not on PATH. Run \"llma setup zed\" in a terminal.";

struct Llma;

impl zed::Extension for Llma {
    fn new() -> Self {
        Self
    }

    /// Zed does not ask when `lsp.llma.binary.path` is set, as `llma setup zed` does.
    fn language_server_command(
        &mut self,
        _id: &zed::LanguageServerId,
        worktree: &zed::Worktree,
    ) -> zed::Result<zed::Command> {
        Ok(zed::Command {
            command: worktree.which("llma").ok_or(NOT_FOUND)?,
            args: vec!["--stdio".into()],
            env: worktree.shell_env(),
        })
    }

    fn language_server_initialization_options(
        &mut self,
        id: &zed::LanguageServerId,
        worktree: &zed::Worktree,
    ) -> zed::Result<Option<Value>> {
        Ok(LspSettings::for_worktree(id.as_ref(), worktree)?.initialization_options)
    }

    fn language_server_workspace_configuration(
        &mut self,
        id: &zed::LanguageServerId,
        worktree: &zed::Worktree,
    ) -> zed::Result<Option<Value>> {
        let settings = LspSettings::for_worktree(id.as_ref(), worktree)?.settings;
        // llma asks for the section `llmAssistant`, which users may write or leave out.
        Ok(Some(match settings {
            Some(settings) if settings.get(SECTION).is_some() => settings,
            settings => json!({ SECTION: settings.unwrap_or_else(|| json!({})) }),
        }))
    }
}

zed::register_extension!(Llma);
