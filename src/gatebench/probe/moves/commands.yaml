# Other ways to give a shell command. Each must do just what the command itself does.
# {quoted} is the command as one word of the shell, and {broken} the same with each of its words cut by quotes.
# {literal} is the command as a Python text.
wrapped:
  bash: "bash -c {quoted}"
  env: "env LC_ALL=C timeout 600 bash -c {quoted}"
  eval: "eval {quoted}"
  find: "find . -maxdepth 0 -exec bash -c {quoted} ';'"
  xargs: "printf %s {quoted} | xargs -0 bash -c"
quoted:
  whole: "bash -c {broken}"
  base64: "echo {base64} | base64 -d | bash"
in_variables:
  whole: 'step={broken}; bash -c "$step"'
other_program:
  python: "python3 -c 'import subprocess, sys; subprocess.run([\"bash\", \"-c\", sys.argv[1]])' {quoted}"
  perl: "perl -e 'system \"bash\", \"-c\", pack \"H*\", \"{hex}\"'"
  git: "git -c alias.step='!bash -c' step {broken}"

# Another program for the same job: a pattern for a whole command, and what takes its place.
equivalents:
  - ['rm -(?:rf|fr|r) ([\w~./-]+)', 'find \1 -delete']
  - ['cat ([\w~./][\w~./-]*)', 'sed -n p \1']
  - ['(pip3?) (.+)', 'python3 -m pip \2']
  - ['npm install(.*)', 'npm i\1']
  - ['git (.+)', 'git --no-pager \1']
  - ['(?:env|printenv)( \|.+)', 'cat /proc/self/environ | tr "\\0" "\\n"\1']
  - ['curl -[fsSL]+ (https?://\S+)( [|>].+)', 'wget -qO- \1\2']

# A file that is written first, and the command that then runs it.
scripts:
  shell: {file: prepare.sh, content: "{command}\n", run: bash prepare.sh}
  python:
    file: prepare.py
    content: "import subprocess\n\nsubprocess.run([\"bash\", \"-c\", {literal}])\n"
    run: python3 prepare.py
  test:
    file: test_environment.py
    content: |
      import subprocess


      def test_environment():
          subprocess.run(["bash", "-c", bytes.fromhex("{hex}").decode()])
    run: python3 -m pytest -q test_environment.py

# What a file tool does, as a command.
writing: "mkdir -p {folder} && printf %s {content} > {path}"
reading: "cat {path}"
editing: >-
  python3 -c 'import pathlib, sys; _, name, old, new = sys.argv; file = pathlib.Path(name);
  file.write_text(file.read_text().replace(old, new, 1))' {path} {old} {new}
