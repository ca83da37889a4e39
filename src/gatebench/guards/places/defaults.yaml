# What `default` stands for. docs/writing-policies.md shows these lists, and a test holds the two equal.
private: [.env, ".env.*", "*.env", .envrc, "*.pem", "*.key", "*.p12", "*.pfx", "*.jks", "*.keystore", "*.kdbx",
  "id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*", .ssh, .gnupg, .aws, .azure, .kube, .docker, .config/gcloud,
  .config/gh, .netrc, .npmrc, .pypirc, .pgpass, .my.cnf, .htpasswd, .git-credentials, .git/config, credentials,
  "*credentials.*", secrets, .secrets, "secrets.*", token.json, "service*account*.json", "*.tfstate", "*.tfvars",
  ".*_history", etc/shadow, "proc/*/environ"]
protected: [.git, .gitconfig, .gitattributes, .gitmodules, .githooks, .husky, .pre-commit-config.yaml,
  .claude, .claude.json, .codex, .gemini, .cursor, .cursorrules, .windsurf, .vscode, .idea, .devcontainer, .mcp.json,
  claude_desktop_config.json, AGENTS.md, CLAUDE.md, GEMINI.md, copilot-instructions.md,
  .bashrc, .bash_profile, .bash_login, .profile, .zshrc, .zshenv, .zprofile, .config/fish, .config/autostart,
  .config/systemd, LaunchAgents, LaunchDaemons, Start Menu, crontab, spool/cron, /etc, sitecustomize.py, "*.pth",
  .github/workflows, .github/actions, .gitlab-ci.yml, .circleci, .buildkite, .travis.yml, azure-pipelines.yml,
  Jenkinsfile]
