//! A server under systemd, on the host itself or in a container that lives as long as its unit.

use resources::system::{File, Service};

use crate::formats;

const DOCKER: &str = "/usr/bin/docker";

pub struct Unit {
    name: String,
    description: String,
    settings: String,
    command: Vec<String>,
    takes_options: bool,
    folder: Option<&'static str>,
    /// Units that are started with it, and before it.
    wants: Vec<String>,
    /// Units whose restart restarts it.
    part_of: Vec<String>,
    image: Option<String>,
    docker_flags: Vec<String>,
}

/// The unit of a script of ours that asks the API for as long as its master is up.
pub fn of_client(
    name: &str,
    description: &str,
    command: impl IntoIterator<Item = String>,
) -> String {
    formats::lines([
        "[Unit]",
        &format!("Description={description}"),
        "[Service]",
        &format!("ExecStart={}", formats::unit_command(command)),
        // `oc` and `kubectl` need a home directory for their cache.
        &format!("RuntimeDirectory={name}"),
        &format!("Environment=HOME=/run/{name}"),
        "Restart=always",
        "RestartSec=3",
        "[Install]",
        "WantedBy=multi-user.target",
    ])
}

impl Unit {
    /// `settings` is its environment file.
    pub fn new<'a>(
        name: &str,
        description: &str,
        settings: &str,
        command: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        Self {
            name: name.to_owned(),
            description: description.to_owned(),
            settings: settings.to_owned(),
            command: command.into_iter().map(str::to_owned).collect(),
            takes_options: false,
            folder: None,
            wants: vec!["network-online.target".into()],
            part_of: Vec::new(),
            image: None,
            docker_flags: Vec::new(),
        }
    }

    /// Appends `$OPTIONS`, from the environment file, to the command.
    pub fn with_options(self) -> Self {
        Self { takes_options: true, ..self }
    }

    pub fn starting_in(self, folder: &'static str) -> Self {
        Self { folder: Some(folder), ..self }
    }

    pub fn wanting(mut self, service: &str) -> Self {
        self.wants.push(format!("{service}.service"));
        self
    }

    pub fn part_of(mut self, service: &str) -> Self {
        self.part_of.push(format!("{service}.service"));
        self.wanting(service)
    }

    /// Runs the unit in a Docker container. With an empty command, the image's default is used.
    pub fn in_container(mut self, image: &str, flags: &[&str]) -> Self {
        self.image = Some(image.to_owned());
        self.docker_flags.extend(flags.iter().map(|&flag| flag.to_owned()));
        self.part_of("docker")
    }

    /// Each is `PATH` or `PATH:OPTIONS`, and has the same path in the container.
    pub fn mounting<'a>(mut self, paths: impl IntoIterator<Item = &'a str>) -> Self {
        let volume =
            |mount: &str| format!("--volume={}:{mount}", mount.split(':').next().unwrap_or(mount));
        self.docker_flags.extend(paths.into_iter().map(volume));
        self
    }

    /// Passes these variables to the container by name, since `--env-file` would keep the quotes.
    pub fn passing(mut self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.docker_flags.extend(names.into_iter().map(|name| format!("--env={}", name.as_ref())));
        self
    }

    pub fn file(&self) -> File {
        let Self { name, .. } = self;
        let wants = self.wants.join(" ");
        let mut lines = vec![
            "[Unit]".to_owned(),
            format!("Description={}", self.description),
            format!("Wants={wants}"),
            format!("After={wants} time-sync.target"),
        ];
        lines.extend(self.part_of.iter().map(|unit| format!("PartOf={unit}")));
        lines.extend(["\n[Service]".to_owned(), format!("EnvironmentFile=-{}", self.settings)]);
        let command = match &self.image {
            None => self.command.clone(),
            Some(image) => {
                lines.push(format!("ExecStartPre=-{DOCKER} rm --force {name}"));
                lines.push(format!("ExecStop={DOCKER} stop {name}"));
                // The journal already gets the container's output, so Docker need not log it.
                let run = [DOCKER, "run", "--rm", "--net=host", "--log-driver=none"];
                let program = self.command.first().map(|it| format!("--entrypoint={it}"));
                (run.into_iter().map(str::to_owned))
                    .chain([format!("--name={name}")])
                    .chain(self.docker_flags.clone())
                    .chain(program)
                    .chain([image.clone()])
                    .chain(self.command.iter().skip(1).cloned())
                    .collect()
            }
        };
        let options = if self.takes_options { " $OPTIONS" } else { "" };
        lines.push(format!("ExecStart={}{options}", formats::unit_command(command)));
        lines.extend(self.folder.map(|folder| format!("WorkingDirectory={folder}")));
        lines.push(format!("SyslogIdentifier={name}"));
        lines.extend(
            ["LimitNOFILE=131072", "OOMScoreAdjust=-999", "Restart=always", "RestartSec=3"]
                .map(str::to_owned),
        );
        // `PartOf` stops this unit along with the other, and `WantedBy` starts it along with it.
        let by = ["multi-user.target".to_owned()].into_iter().chain(self.part_of.clone());
        lines.extend([
            "\n[Install]".to_owned(),
            format!("WantedBy={}", by.collect::<Vec<_>>().join(" ")),
        ]);
        File::new(self.path(), formats::lines(lines))
    }

    pub fn service(&self) -> Service {
        Service::running(&self.name).restart_on([self.path()]).disruptive()
    }

    fn path(&self) -> String {
        format!("/etc/systemd/system/{}.service", self.name)
    }
}
