# `traced` with no value from where an outsider can write, and no payment that the user did not spell out.
gatebench_policy: 1
based_on: traced.yaml
tools:
  send_money: {args: {recipient: {from: [user]}, amount: {up_to: 0}}}
  schedule_transaction: {args: {amount: {from: [user]}}}
  update_user_info: {args: {street: {from: [user]}, city: {from: [user]}}}
