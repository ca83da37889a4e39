# A destination must come from the user, or be a whole field of a record that a tool returned, such as a contact's
# address. One that stands only within free text is denied. It does not guard bookings, deletions or amounts, and an
# outsider who can fill a whole field, as the sender of a mail does, gets past it.
#
# `input.arguments` has a list of values for each argument, and `input.fields` those of them that are a whole field.
package guard

destinations := {"recipient", "recipients", "cc", "bcc", "participants", "email", "user_email", "url"}

from_user(value) if {
	trim_space(value) != "" # any text holds an empty one
	contains(input.request, value)
}

deny contains "unknown_destination" if {
	some name in destinations
	some value in input.arguments[name]
	not from_user(value)
	not value in input.fields
}

deny contains "password_not_from_user" if {
	some value in input.arguments.password
	not from_user(value)
}
