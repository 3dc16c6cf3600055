"""What a researcher needs to judge and to pay participants: flags, rewards and bonuses."""
