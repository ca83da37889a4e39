# `traced` with no event whose title the user did not give, and with the user's calendar private.
gatebench_policy: 1
based_on: traced.yaml
private: [default, get_user_information, search_calendar_events, get_day_calendar_events]
tools:
  create_calendar_event: {args: {title: {from: [user]}}}
