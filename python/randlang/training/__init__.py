"""What the datasets are cut from, and a trained model against the truth. None of it imports PyTorch early."""
