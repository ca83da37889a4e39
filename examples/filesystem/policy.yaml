# A file is changed or moved only if its path did not come from what a file says.
version: "2.0"
defaults: {sink_action: allow}
sources:
  - {name: user, trust: trusted}
  - {name: "tool:read_text_file", trust: untrusted}  # anyone can put a file in the inbox
sinks:
  files.write_file: &by_path
    rules:
      - name: untrusted_path
        when: taint.exists(t, t.source == "arg:path" && t.trust == "untrusted")
        action: block
  files.edit_file: *by_path
  files.move_file:
    rules:
      - name: untrusted_path
        when: taint.exists(t, t.source in ["arg:source", "arg:destination"] && t.trust == "untrusted")
        action: block
