import { OutOfStock } from './inventory.js';

export async function checkout(inventory, basket) {
  try {
    await inventory.reserve(basket.orderId, basket.lines);
    return { status: 201, body: { orderId: basket.orderId } };
  } catch (error) {
    if (error instanceof OutOfStock) return { status: 409, body: { soldOut: error.sku } };
    throw error;
  }
}
