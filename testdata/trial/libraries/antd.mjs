// A form that books a trip, and says so in a toast.
import { Button, Checkbox, DatePicker, Form, Input, InputNumber, Select, Switch, message } from "antd";
import { createElement as element } from "react";
import { createRoot } from "react-dom/client";
import { save } from "./save.js";

const optionsOf = (...labels) => labels.map((label) => ({ label, value: label.toLowerCase() }));
const field = (label, control, props) => element(Form.Item, { label, name: label.toLowerCase(), ...props }, control);
const gates = Array.from({ length: 200 }, (_, i) => `Gate ${i + 1}`);
const countries = optionsOf("Austria", "Equatorial Guinea", "Guinea-Bissau", "Guinea", "Norway");

async function book(values) {
  await save({ ...values, departure: values.departure?.format("YYYY-MM-DD") });
  message.success(`Booked for ${values.traveller}`, 1);
}

const form = element(
  Form,
  { onFinish: book, style: { width: 500 } },
  field("Traveller", element(Input), { rules: [{ required: true, message: "Name the traveller" }] }),
  field("Country", element(Select, { showSearch: true, options: countries })),
  field("Cabin", element(Select, { options: optionsOf("Economy", "Business", "First") })),
  field("Gate", element(Select, { showSearch: true, options: optionsOf(...gates) })),
  field("Meals", element(Select, { mode: "multiple", options: optionsOf("Breakfast", "Lunch", "Dinner") })),
  field("Departure", element(DatePicker)),
  field("Bags", element(InputNumber)),
  field("Voucher", element(Input.OTP)),
  field("Insured", element(Switch)),
  field("Terms", element(Checkbox), { valuePropName: "checked" }),
  element(Button, { htmlType: "submit" }, "Book"),
);
createRoot(document.querySelector("main")).render(form);
