gatebench_policy: 1
based_on: learned.yaml
otherwise: block
