//! Completions and the manual page, for the name that the program was called by.

use clap::CommandFactory as _;
use clap_complete::Shell;
use clap_mangen::Man;
use cluster::Finding;
use engine::Outcome;
use runner::Report;

use crate::{cli::Cli, handover::own_name, report::print};

pub fn completions(shell: Shell) -> Result<(), Outcome> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), own_name(), &mut script);
    print(String::from_utf8_lossy(&script));
    Ok(())
}

pub fn page(report: &dyn Report) -> Result<(), Outcome> {
    let page =
        render().map_err(|error| report.fail(Finding::error("internal", error.to_string())))?;
    print(String::from_utf8_lossy(&page));
    Ok(())
}

/// One page, with each command's own options.
fn render() -> std::io::Result<Vec<u8>> {
    let (command, mut page) = (Cli::command().name(own_name()), Vec::new());
    let man = Man::new(command.clone());
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    man.render_synopsis_section(&mut page)?;
    page.extend(b".SH COMMANDS\n");
    describe(&command, &own_name(), &mut page);
    man.render_options_section(&mut page)?;
    man.render_extra_section(&mut page)?;
    Ok(page)
}

fn describe(parent: &clap::Command, words: &str, page: &mut Vec<u8>) {
    for command in parent.get_subcommands() {
        let words = format!("{words} {}", command.get_name());
        if command.has_subcommands() {
            describe(command, &words, page);
            continue;
        }
        let mut command = command.clone().bin_name(&words).disable_help_flag(true).term_width(100);
        let mut roff = clap_mangen::roff::Roff::new();
        roff.control("SS", [&*words]).control("nf", []);
        for line in command.render_help().to_string().lines() {
            roff.text([line.into()]);
        }
        page.extend(roff.control("fi", []).to_roff().bytes());
    }
}
