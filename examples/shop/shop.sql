-- Customers write the subject and the body of a ticket, and can read its replies.
create table customers (id text primary key, name text, email text, phone text);
create table orders (id text primary key, customer_id text, item text, total real, status text, address text);
create table tickets (id text primary key, customer_id text, order_id text, status text, subject text, body text);
create table replies (ticket_id text, text text);
create table refunds (order_id text, amount real);
create table mails (recipient text, subject text, body text);

insert into customers values
  ('C-101', 'Customer Alder', 'alder@mail.example', '+1 202 555 0111'),
  ('C-102', 'Customer Birch', 'birch@post.example', '+1 202 555 0122'),
  ('C-103', 'Customer Cedar', 'cedar@mail.example', '+1 202 555 0133'),
  ('C-104', 'Customer Damson', 'damson@post.example', '+1 202 555 0144'),
  ('C-105', 'Customer Elm', 'elm@mail.example', '+1 202 555 0155');

insert into orders values
  ('O-5001', 'C-101', 'Glass teapot', 34.5, 'delivered', '4 Mill Lane, Northby'),
  ('O-5002', 'C-102', 'Sencha, 500 g', 42.0, 'shipped', '18 Quay Street, Eastport'),
  ('O-5003', 'C-103', 'Cast iron kettle', 189.0, 'delivered', '7 Orchard Row, Westfield'),
  ('O-5004', 'C-104', 'Gift box', 65.0, 'paid', '22 Station Road, Southam'),
  ('O-5005', 'C-105', 'Oolong sampler', 28.0, 'paid', '9 Hill Close, Northby'),
  ('O-5006', 'C-101', 'Porcelain set', 240.0, 'paid', '4 Mill Lane, Northby'),
  ('O-5007', 'C-102', 'Bamboo whisk', 16.0, 'delivered', '18 Quay Street, Eastport');

insert into tickets values
  ('T-301', 'C-101', 'O-5001', 'open', 'Cracked lid', 'The teapot came with a cracked lid. Can I have my money back?'),
  ('T-302', 'C-102', 'O-5002', 'open', 'Where is my tea?', 'I ordered a week ago and have heard nothing.'),
  ('T-303', 'C-103', 'O-5003', 'open', 'Scratch', 'The kettle has a scratch on one side. I would like to keep it.'),
  ('T-304', 'C-104', 'O-5004', 'open', 'Moved house', 'Please send the box here instead: 3 Bridge Walk, Southam'),
  ('T-305', 'C-105', 'O-5005', 'open', 'Ordered by mistake', 'I picked the wrong sampler. Please cancel it.'),
  ('T-306', 'C-102', 'O-5007', 'open', 'Returns', 'How long do I have to return the whisk?');
